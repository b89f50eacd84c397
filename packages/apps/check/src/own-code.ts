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
import type { Found } from './findings.ts';
import { checkPython } from './python.ts';
import { pythonSyntaxFaults } from './python-syntax.ts';
import type { SourceTree } from './source-tree.ts';
import type { GiveWay, Tools } from './tools.ts';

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

export const holdsCode = (folder: string): boolean => RUN_FOLDERS.includes(folder) || OTHER_FOLDERS.includes(folder);

async function* filesOfTree(tree: SourceTree, { findings }: Tools): AsyncGenerator<OwnFile> {
  for (const { saltenv, path } of await tree.paths(
    (path) => OWN_CODE_EXTENSION.test(path) && holdsCode(folderOf(path)),
  )) {
    const source = await tree.read(saltenv, path);
    if (!source) continue;
    const { file, text } = source;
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

/** The modules that the user brings. None is run, and they are read once: what they offer bears on every other file. */
export class OwnCode {
  private read?: { readonly python: readonly OwnFile[]; readonly found: Found };
  private syntaxFaults?: ReturnType<typeof pythonSyntaxFaults>;

  constructor(
    private readonly tree: SourceTree,
    private readonly settings: MasterSettings | MinionSettings,
    private readonly tools: Tools,
  ) {}

  async learn(): Promise<readonly OwnFile[]> {
    if (!this.read) {
      const { value: python, found } = await this.tools.findings.apart(() => this.readAll());
      this.read = { python, found };
    }
    this.tools.findings.take(this.read.found);
    return this.read.python;
  }

  async check(giveWay: GiveWay): Promise<void> {
    const { tools } = this;
    const python = await this.learn();
    this.syntaxFaults ??= pythonSyntaxFaults(python, this.settings);
    await giveWay(this.syntaxFaults);
    for (const [severity, fault] of await this.syntaxFaults) tools.findings.add(severity, fault);
    for (const file of python) {
      await giveWay();
      await tools.memo.step(`python\0${file.kind}\0${file.file}`, () =>
        checkPython(file, tools, file.kind === 'runners'),
      );
    }
  }

  private async readAll(): Promise<OwnFile[]> {
    const { tree, settings, tools } = this;
    const all = [...localFiles(settings, tools)];
    for await (const file of filesOfTree(tree, tools)) all.push(file);
    const files = all.filter(({ kind, path }) => objectionTo(kind, path, settings) === undefined);
    for (const { kind, path, file, text } of files) {
      const names = path.endsWith('.py') ? namesOfPythonModule(path, text) : [posix.parse(folderOf(path)).name];
      for (const name of names) tools.knownModules.addOwn(kind, name, { file, text });
      if (kind === 'grains') tools.grains.addOwn(text);
    }
    return files.filter(({ path }) => path.endsWith('.py'));
  }
}
