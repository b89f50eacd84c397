import { resolve } from 'node:path';
import { describeError, messageOf, UserError } from '@saltern/values';
import {
  createConnection,
  ErrorCodes,
  type InitializeParams,
  MessageType,
  ResponseError,
  type ServerCapabilities,
  ShowMessageNotification,
  type TextDocumentPositionParams,
  TextDocumentSyncKind,
  TextDocuments,
} from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { completionAt } from './answers/completion.ts';
import { definitionAt } from './answers/definition.ts';
import { hoverAt } from './answers/hover.ts';
import { type Question, questionAt } from './answers/question.ts';
import { Diagnostics } from './diagnostics.ts';
import { Documents, fileOf } from './documents.ts';
import type { Roots } from './project.ts';
import { type Listener, Workspace } from './workspace.ts';

const CAPABILITIES: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  completionProvider: { triggerCharacters: [...`.:/'"(| `] },
  hoverProvider: true,
  definitionProvider: true,
};

const foldersOf = ({ workspaceFolders, rootUri }: InitializeParams): string[] =>
  (workspaceFolders?.map(({ uri }) => uri) ?? [rootUri ?? '']).flatMap((uri) => fileOf(uri) ?? []);

/** The roots in `initializationOptions`, whose paths start at the editor's folder. */
function rootsIn(options: unknown, folder = '.'): Roots {
  const entries = Object.entries(typeof options === 'object' ? (options ?? {}) : {}).map(([name, value]) => {
    const isList = name === 'fileRoots' || name === 'pillarRoots';
    const paths = isList ? [value].flat() : [value];
    if (!(isList || name === 'configDir' || name === 'saltclass') || !paths.every((path) => typeof path === 'string')) {
      const known = 'fileRoots and pillarRoots (lists of folders), configDir and saltclass (folders)';
      throw new ResponseError(ErrorCodes.InvalidParams, `The option '${name}' is not valid. There are ${known}.`);
    }
    return [name, isList ? paths.map((path) => resolve(folder, path)) : resolve(folder, value)];
  });
  return Object.fromEntries(entries);
}

/** Answers an editor on standard input and output. The library ends the process when the editor leaves. */
export function serve(flags: Roots): Promise<never> {
  const connection = createConnection(process.stdin, process.stdout);
  const [synced, documents] = [new TextDocuments(TextDocument), new Documents()];
  // Sending fails only once the editor has gone.
  const diagnostics = new Diagnostics(documents, (params) => connection.sendDiagnostics(params).catch(() => {}));
  const said = new Set<string>();
  let workspace: Workspace | undefined;

  function sayOnce(type: MessageType, message: string): void {
    if (!said.has(message))
      connection.sendNotification(ShowMessageNotification.type, { type, message }).catch(() => {});
    said.add(message);
  }

  const listener: Listener = {
    onFile: (file, findings) => diagnostics.show(file, findings),
    onAll: (findings) => diagnostics.showAll(findings),
    onIndexing() {
      const progress = connection.window.createWorkDoneProgress().catch(() => undefined);
      progress.then((reporter) => reporter?.begin('Reading the Salt trees'));
      return () => progress.then((reporter) => reporter?.done());
    },
    onFault(error) {
      connection.console.error(describeError(error));
      sayOnce(MessageType.Error, `saltern: ${error instanceof UserError ? describeError(error) : messageOf(error)}`);
    },
    onUnwatched() {
      const cure = 'Raise fs.inotify.max_user_watches or max_user_instances.';
      sayOnce(MessageType.Warning, `saltern cannot watch all folders, and may miss changes on disk. ${cure}`);
    },
  };

  connection.onInitialize((params) => {
    const folders = foldersOf(params);
    const fromFlags = Object.entries(flags).filter(([, value]) => value !== undefined);
    const given = { ...rootsIn(params.initializationOptions, folders[0]), ...Object.fromEntries(fromFlags) };
    connection.onInitialized(() => {
      workspace ??= new Workspace(Object.keys(given).length > 0 ? given : undefined, folders, listener);
    });
    return { capabilities: CAPABILITIES, serverInfo: { name: 'saltern' } };
  });

  // By then a link on the way may be gone.
  const files = new Map<string, string | undefined>();
  synced.onDidOpen(({ document: { uri } }) => files.set(uri, fileOf(uri)));
  synced.onDidChangeContent(({ document }) => {
    const file = files.get(document.uri);
    if (file === undefined) return;
    documents.open.set(file, document);
    diagnostics.resend(file);
    workspace?.edit(file, document.getText());
  });
  synced.onDidClose(({ document }) => {
    const file = files.get(document.uri);
    files.delete(document.uri);
    if (file !== undefined && documents.open.delete(file)) workspace?.edit(file, undefined);
  });
  function touch({ uri }: { uri: string }): void {
    const file = fileOf(uri);
    if (file !== undefined) workspace?.files.touch(file);
  }
  synced.onDidSave(({ document }) => touch(document));
  connection.onDidChangeWatchedFiles(({ changes }) => changes.forEach(touch));

  const answering =
    <Answer>(answer: (question: Question) => Promise<Answer>) =>
    async ({ textDocument: { uri }, position }: TextDocumentPositionParams): Promise<Answer | null> => {
      const [document, file] = [synced.get(uri), files.get(uri)];
      const home = file === undefined ? undefined : await workspace?.homeOf(file);
      const question = document && questionAt(document, position, { file, home, documents });
      return question ? answer(question) : null;
    };
  connection.onCompletion(answering(completionAt));
  connection.onHover(answering(hoverAt));
  connection.onDefinition(answering(definitionAt));

  synced.listen(connection);
  connection.listen();
  return new Promise(() => {});
}
