// Two ways in which the mongodb driver fails to recover. Mending them takes its private state, so each step
// does nothing where that state is not found.
import type { ClientListener, DriverClient } from "./drivers.ts";

interface MongoSocket {
  once(event: "close", listener: () => void): unknown;
  emit(event: "drain"): unknown;
}

export interface MongoTopology {
  s?: { servers?: Map<unknown, { pool?: { checkedOutConnections?: Set<{ socket?: MongoSocket }> } }> };
}

export function watchMongoClient(client: DriverClient, lost: ClientListener): void {
  client.on("connectionPoolCleared", lost);
  // A drop between two of the driver's heartbeats shows only when the dead connection is next picked up.
  client.on("connectionClosed", ({ reason }) => reason === "error" && lost());

  // A failed connect leaves a closed topology behind. Without one, the driver connects on the next
  // operation, also through a collection that was taken earlier. It does not after `close()`.
  client.on("topologyClosed", () => {
    client.topology = undefined;
    lost();
  });

  // After a write to a socket that has just ended, the driver waits for ever for it to drain.
  const watched = new WeakSet<MongoSocket>();
  client.on("connectionCheckedOut", ({ address }) =>
    client.topology?.s?.servers?.get(address)?.pool?.checkedOutConnections?.forEach(({ socket }) => {
      if (!socket || watched.has(socket)) return;
      watched.add(socket);
      socket.once("close", () => socket.emit("drain"));
    }),
  );
}
