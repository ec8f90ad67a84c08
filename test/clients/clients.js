// Each client sends one write to `url`, and throws if that fails, as a careful author's code would.
// `timeout` is its own time limit, and `retries` how often it tries again by itself.
import http from "node:http";
import { json } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import { DynamoDBClient, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { Client as Elasticsearch } from "@elastic/elasticsearch";
import { LinearClient } from "@linear/sdk";
import { Client as Notion } from "@notionhq/client";
import { graphql } from "@octokit/graphql";
import { WebClient } from "@slack/web-api";
import { PostgrestClient } from "@supabase/postgrest-js";
import axios from "axios";
import { request as gaxios } from "gaxios";
import got from "got";
import ky from "ky";
import nodeFetch from "node-fetch";
import OpenAI from "openai";
import Stripe from "stripe";
import * as undici from "undici";

export const KEY = "dummy-key-for-loopback";
const PATH = "/private-path?private-query=1";
const headers = { authorization: `Bearer ${KEY}` };
const post = { method: "POST", headers, body: "{}" };
const within = (ms) => AbortSignal.timeout(ms);
const quiet = { debug() {}, info() {}, warn() {}, error() {}, setLevel() {}, getLevel() {}, setName() {} };

function bodyOf(status, read) {
  if (status >= 300) throw new Error(`The service answered ${status}`);
  return read();
}

const awsSettings = (endpoint, { timeout, retries }) => ({
  endpoint,
  region: "us-east-1",
  defaultsMode: "standard",
  credentials: { accessKeyId: "dummy", secretAccessKey: KEY },
  maxAttempts: retries + 1,
  requestHandler: { requestTimeout: timeout, throwOnRequestTimeout: true },
});

const SENDERS = {
  async fetch(url, { timeout }) {
    const response = await fetch(url + PATH, { ...post, signal: within(timeout) });
    return bodyOf(response.status, () => response.json());
  },
  async "node:http"(url, { timeout }) {
    const response = await new Promise((resolve, reject) =>
      http
        .request(url + PATH, { ...post, signal: within(timeout) }, resolve)
        .on("error", reject)
        .end("{}"),
    );
    return bodyOf(response.statusCode, () => json(response));
  },
  async undici(url, { timeout }) {
    const { statusCode, body } = await undici.request(url + PATH, { ...post, signal: within(timeout) });
    return bodyOf(statusCode, () => body.json());
  },
  async "node-fetch 2"(url, { timeout }) {
    const response = await nodeFetch(url + PATH, { ...post, timeout });
    return bodyOf(response.status, () => response.json());
  },
  axios: (url, { timeout }) => axios.post(url + PATH, {}, { headers, timeout }),
  got: (url, { timeout, retries }) =>
    got(url + PATH, {
      ...post,
      timeout: { request: timeout },
      retry: { limit: retries, methods: ["POST"], backoffLimit: 1, noise: 0 },
    }),
  ky: (url, { timeout, retries }) =>
    ky(url + PATH, {
      ...post,
      timeout,
      retry: { limit: retries, methods: ["post"], backoffLimit: 1 },
    }).json(),
  gaxios: (url, { timeout, retries }) =>
    gaxios({
      ...post,
      url: url + PATH,
      timeout,
      retryConfig: {
        retry: retries,
        noResponseRetries: retries,
        httpMethodsToRetry: ["POST"],
        maxRetryDelay: 1,
      },
    }),
  async "GitHub GraphQL"(baseUrl, { timeout }) {
    // It takes a body that was cut short for an empty one.
    const data = await graphql("mutation { addStar }", {
      baseUrl,
      headers,
      request: { signal: within(timeout) },
    });
    if (!data) throw new Error("No data");
  },
  Stripe(url, { timeout, retries }) {
    const { hostname: host, port } = new URL(url);
    const settings = { host, port, protocol: "http", timeout, maxNetworkRetries: retries, telemetry: false };
    return new Stripe(KEY, settings).refunds.create({ charge: "ch_1" });
  },
  Linear: (apiUrl, { timeout }) =>
    new LinearClient({ apiKey: KEY, apiUrl, signal: within(timeout) }).createIssue({ teamId: "1" }),
  Anthropic: (baseURL, { timeout, retries }) =>
    new Anthropic({ apiKey: KEY, authToken: null, baseURL, timeout, maxRetries: retries }).messages.create({
      model: "any",
      max_tokens: 1,
      messages: [],
    }),
  OpenAI: (baseURL, { timeout, retries }) =>
    new OpenAI({ apiKey: KEY, baseURL, timeout, maxRetries: retries }).responses.create({ model: "any" }),
  Notion: (baseUrl, { timeout }) =>
    new Notion({ auth: KEY, baseUrl, timeoutMs: timeout, retry: false, logger() {} }).pages.create({}),
  Elasticsearch: (node, { timeout, retries }) =>
    new Elasticsearch({
      node,
      auth: { apiKey: KEY },
      requestTimeout: timeout,
      maxRetries: retries,
      enableMetaHeader: false,
    }).index({ index: "orders", document: {} }, { retryBackoff: () => 0 }),
  DynamoDB: (url, settings) =>
    new DynamoDBClient(awsSettings(url, settings)).send(
      new PutItemCommand({ TableName: "orders", Item: {} }),
    ),
  S3: (url, settings) =>
    new S3Client({ ...awsSettings(url, settings), forcePathStyle: true }).send(
      new PutObjectCommand({ Bucket: "orders", Key: "1", Body: "{}" }),
    ),
  Slack: (slackApiUrl, { timeout, retries }) =>
    new WebClient(KEY, {
      slackApiUrl,
      timeout,
      retryConfig: { retries, minTimeout: 1 },
      rejectRateLimitedCalls: true,
      logger: quiet,
    }).chat.postMessage({ channel: "C1", text: "Shipped" }),
  async Supabase(url, { timeout }) {
    const orders = new PostgrestClient(url, { headers }).from("orders");
    const { error } = await orders.insert({}).abortSignal(within(timeout));
    if (error) throw error;
  },
};

export const CLIENTS = Object.keys(SENDERS);

export function send(client, url, { timeout = 60_000, retries = 0 } = {}) {
  return SENDERS[client](url, { timeout, retries });
}
