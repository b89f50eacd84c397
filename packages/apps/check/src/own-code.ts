import { posix } from 'node:path';
import { namesOfFiles, OWN_CODE_EXTENSION, SYNCED_KINDS } from '@saltern/registry';
import { namesOfPythonModule } from '@saltern/runtime';
import { checkPython } from './python.ts';
import type { SourceFile, SourceTree } from './source-tree.ts';
import type { Tools } from './templates.ts';

const RUN_FOLDERS = SYNCED_KINDS.map((kind) => `_${kind}`);
const OTHER_FOLDERS =
  '_auth _cache _clouds _executors _fileserver _log_handlers _matchers _proxy _queues _roster _thorium _tokens _wheel'.split(
    ' ',
  );

const folderOf = (path: string): string => path.split('/')[0] as string;

function moduleNamesOf({ path, text }: SourceFile): string[] {
  const within = path.slice(path.indexOf('/') + 1);
  return path.endsWith('.py') ? namesOfPythonModule(within, text) : [posix.parse(folderOf(within)).name];
}

/** Learns which modules the tree brings, and checks their Python. None of it is run. */
export async function checkOwnCode(tree: SourceTree, { knownModules, findings }: Tools): Promise<void> {
  const python: SourceFile[] = [];
  for await (const source of tree.sources(
    (path) => OWN_CODE_EXTENSION.test(path) && [...RUN_FOLDERS, ...OTHER_FOLDERS].includes(folderOf(path)),
  )) {
    const folder = folderOf(source.path);
    const synced = SYNCED_KINDS.find((kind) => `_${kind}` === folder);
    if (!synced) {
      const message = `Saltern does not load the code in '${folder}'`;
      findings.add('warning', { kind: 'extension', place: { file: source.file, line: 1 }, subject: folder, message });
      continue;
    }
    for (const name of namesOfFiles([source.path.slice(folder.length + 1)])) knownModules.addFile(synced, name);
    const kind = folder === '_modules' ? 'functions' : folder === '_states' ? 'states' : undefined;
    if (kind) for (const name of moduleNamesOf(source)) knownModules.addOwn(kind, name, source.text);
    if (source.path.endsWith('.py')) python.push(source);
  }
  for (const source of python) await checkPython(source, knownModules, findings);
}
