// An editor, as far as the protocol goes: for the tests of the language server, and its benchmark.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { createProtocolConnection } from 'vscode-languageserver/node';

const SALTERN = resolve(import.meta.dirname, '../../dist/bin/saltern');

export function positionIn(text, offset) {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { line: lines.length - 1, character: lines.at(-1).length };
}

export class Editor {
  /** The latest that were published, by path. */
  published = new Map();
  /** What the server showed or logged, and whatever it wrote that is not the protocol. */
  complaints = [];
  isIndexed = false;
  #texts = new Map();
  #events = new EventEmitter();

  constructor(root, flags = []) {
    this.root = root;
    this.child = spawn(process.execPath, [SALTERN, 'lsp', '--stdio', ...flags]);
    this.ended = once(this.child, 'exit').then(([status]) => status);
    this.child.stderr.on('data', (text) => this.complaints.push(String(text)));
    this.connection = createProtocolConnection(this.child.stdout, this.child.stdin);
    this.connection.onError(([error]) => this.complaints.push(error.message));
    this.connection.onRequest('window/workDoneProgress/create', () => null);
    this.connection.onUnhandledProgress(({ value }) => {
      this.isIndexed = value.kind === 'end';
      this.#events.emit('news');
    });
    this.connection.onUnhandledNotification(({ method, params }) => {
      if (method === 'textDocument/publishDiagnostics') this.published.set(this.pathOf(params.uri), params);
      else this.complaints.push(params.message);
      this.#events.emit('news');
    });
    this.connection.listen();
  }

  uriOf = (path) => pathToFileURL(resolve(this.root, path)).href;
  pathOf = (uri) => relative(this.root, fileURLToPath(uri));

  async start(more = {}) {
    const capabilities = { window: { workDoneProgress: true } };
    await this.connection.sendRequest('initialize', {
      processId: null,
      rootUri: this.uriOf('.'),
      capabilities,
      ...more,
    });
    await this.connection.sendNotification('initialized', {});
    return this;
  }

  /** Gives the exit status. */
  async stop() {
    await this.connection.sendRequest('shutdown');
    await this.connection.sendNotification('exit');
    return this.ended;
  }

  /** Opens a file, or changes its text. */
  async write(path, text = readFileSync(resolve(this.root, path), 'utf8')) {
    const version = (this.#texts.get(path)?.version ?? 0) + 1;
    const textDocument = { uri: this.uriOf(path), version };
    this.#texts.set(path, { version, text });
    if (version > 1)
      await this.connection.sendNotification('textDocument/didChange', { textDocument, contentChanges: [{ text }] });
    else
      await this.connection.sendNotification('textDocument/didOpen', {
        textDocument: { ...textDocument, languageId: 'salt', text },
      });
  }

  close(path) {
    this.#texts.delete(path);
    this.published.delete(path);
    return this.connection.sendNotification('textDocument/didClose', { textDocument: { uri: this.uriOf(path) } });
  }

  ask(what, path, offset) {
    const position = positionIn(this.#texts.get(path).text, offset);
    return this.connection.sendRequest(`textDocument/${what}`, { textDocument: { uri: this.uriOf(path) }, position });
  }

  /** Waits until `probe` gives something truthy, and returns that. The limit only guards against a hang. */
  async until(probe) {
    const signal = AbortSignal.timeout(60_000);
    while (!probe()) await once(this.#events, 'news', { signal });
    return probe();
  }

  /** The first findings for the text as it is now, or the first of which `isWanted` holds. */
  diagnostics(path, isWanted = () => true) {
    return this.until(() => {
      const { version, diagnostics } = this.published.get(path) ?? {};
      return diagnostics && version === this.#texts.get(path)?.version && isWanted(diagnostics) && diagnostics;
    });
  }
}
