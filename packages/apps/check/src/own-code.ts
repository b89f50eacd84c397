import { join, posix } from 'node:path';
import type { MasterSettings, MinionSettings } from '@saltern/config';
import {
  type CodeSettings,
  type KindName,
  localFolders,
  namesOfPythonModule,
  OWN_CODE_EXTENSION,
  objectionTo,
  readLocalCode,
  SYNCED_KINDS,
} from '@saltern/registry';
import { checkPython } from './python.ts';
import { checkPythonSyntax } from './python-syntax.ts';
import type { SourceTree } from './source-tree.ts';
import type { Tools } from './tools.ts';

const RUN_FOLDERS = SYNCED_KINDS.map((kind) => `_${kind}`);
const OTHER_FOLDERS =
  '_auth _cache _clouds _executors _fileserver _log_handlers _matchers _proxy _queues _roster _thorium _tokens _wheel'.split(
    ' ',
  );

interface OwnFile {
  readonly kind: KindName;
  /** Within the folder of its kind. */
  readonly path: string;
  readonly file: string;
  readonly text: string;
}

const folderOf = (path: string): string => path.split('/')[0] as string;

async function* filesOfTree(tree: SourceTree, { findings }: Tools): AsyncGenerator<OwnFile> {
  for await (const { path, file, text } of tree.sources(
    (path) => OWN_CODE_EXTENSION.test(path) && [...RUN_FOLDERS, ...OTHER_FOLDERS].includes(folderOf(path)),
  )) {
    const folder = folderOf(path);
    const kind = SYNCED_KINDS.find((synced) => `_${synced}` === folder);
    const message = `Saltern does not load the code in '${folder}'`;
    if (kind) yield { kind, path: path.slice(folder.length + 1), file, text };
    else findings.add('warning', { kind: 'extension', place: { file, line: 1 }, subject: folder, message });
  }
}

/** Those under `extension_modules`, `module_dirs` and their kin. */
function* localFiles(settings: CodeSettings, { findings }: Tools): Generator<OwnFile> {
  for (const kind of SYNCED_KINDS) {
    for (const folder of Object.values(localFolders(settings, kind)).flat()) {
      for (const [path, read] of Object.entries(readLocalCode([folder]))) {
        const file = join(folder, path);
        if ('python' in read) yield { kind, path, file, text: read.python.replace(/\r\n?/g, '\n') };
        else findings.add('error', { kind: 'syntax', place: { file }, message: read.fault });
      }
    }
  }
}

/** Learns which modules the user brings, and checks their Python. None of it is run. */
export async function checkOwnCode(
  tree: SourceTree,
  settings: MasterSettings | MinionSettings,
  tools: Tools,
): Promise<void> {
  const all = [...localFiles(settings, tools)];
  for await (const file of filesOfTree(tree, tools)) all.push(file);
  const files = all.filter(({ kind, path }) => objectionTo(kind, path, settings) === undefined);
  for (const { kind, path, text } of files) {
    const names = path.endsWith('.py') ? namesOfPythonModule(path, text) : [posix.parse(folderOf(path)).name];
    for (const name of names) tools.knownModules.addOwn(kind, name, text);
    if (kind === 'grains') tools.grains.addOwn(text);
  }
  const python = files.filter(({ path }) => path.endsWith('.py'));
  checkPythonSyntax(python, settings, tools.findings);
  for (const file of python) await checkPython(file, tools, file.kind === 'runners');
}
