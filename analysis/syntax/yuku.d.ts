// What the parser's types leave out, most of it added by `indexTree`.
import type * as Ast from "yuku";

declare module "yuku" {
  interface BaseNode {
    /** Only the program has none. */
    parent: Ast.Node;
    /** Its place among all the nodes of its file. */
    order: number;
  }
  // The parser gives a function with no body a type of its own.
  interface FunctionDeclaration {
    body: Ast.BlockStatement;
  }
  interface FunctionExpression {
    body: Ast.BlockStatement;
  }
  interface ClassBody {
    parent: Ast.Class;
  }
  interface MethodDefinition {
    parent: Ast.ClassBody;
  }
  interface PropertyDefinition {
    parent: Ast.ClassBody;
  }
  interface VariableDeclarator {
    parent: Ast.VariableDeclaration;
  }
  interface SwitchCase {
    parent: Ast.SwitchStatement;
  }
  interface ExportSpecifier {
    parent: Ast.ExportNamedDeclaration;
  }
}
