import { createConnection } from 'vscode-languageserver/node';

/** Answers an editor on standard input and output. The library ends the process when the editor leaves. */
export function serve(): Promise<never> {
  const connection = createConnection(process.stdin, process.stdout);
  connection.onInitialize(() => ({ capabilities: {} }));
  connection.listen();
  return new Promise(() => {});
}
