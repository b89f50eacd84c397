import { existsSync, realpathSync } from 'node:fs';
import { normalize } from 'node:path';
import { externalSources } from '@saltern/pillar';
import { jinjaSettings } from '@saltern/template';
import { isWithin } from '@saltern/text';
import {
  backendsAmong,
  type Disk,
  type FileTree,
  foldersOf,
  localDisk,
  openPillarRoots,
  openRoots,
  parseSaltUrl,
} from '@saltern/tree';
import { isMapping, type Mapping, str } from '@saltern/values';
import { checkTreeSettings, isMasterless, type ReadConfig } from './configs.ts';
import { checkDaemonExtensions } from './daemon-extensions.ts';
import { FileRoots } from './file-roots.ts';
import type { RootFolders } from './find-roots.ts';
import type { Findings } from './findings.ts';
import { KnownGrains } from './grains.ts';
import { KnownModules } from './known-modules.ts';
import { Lender } from './lender.ts';
import { Memo } from './memo.ts';
import { OwnCode } from './own-code.ts';
import { checkPeriodicSection, PERIODIC_KEYS } from './periodic-sections.ts';
import { PillarFiles } from './pillar-files.ts';
import { PillarKeys } from './pillar-keys.ts';
import { checkReactions } from './reactor-files.ts';
import { readSource, SourceTree, type TreePath } from './source-tree.ts';
import { Templates } from './templates.ts';
import type { GiveWay, Tools } from './tools.ts';

/** The files as an editor has them. */
export interface EditedFiles {
  readonly disk: Disk;
  /** The text of a file that is open, by its real path. */
  textOf(file: string): string | undefined;
}

export interface TreeOptions {
  /** The folder with the `master` or `minion` config. Without one, only the given roots are read. */
  readonly configDir?: string;
  readonly edited?: EditedFiles;
  /** A class tree beside those that the config names. */
  readonly saltclass?: string;
}

/** Where a file of this machine is in the trees. */
export interface Position extends TreePath {
  readonly role: 'states' | 'pillar' | 'classes';
  readonly templates: Templates;
  readonly isTop: boolean;
}

function saltclassFolders({ config: { settings } }: ReadConfig): string[] {
  return externalSources(settings)
    .filter(({ kind }) => kind === 'saltclass')
    .map(({ options }) =>
      str(
        [options]
          .flat()
          .filter(isMapping)
          .find((item) => item.has('path'))
          ?.get('path') ?? '/srv/saltclass',
      ),
    );
}

const realFolders = (roots: RootFolders): string[] =>
  [...roots.values()].flat().flatMap((folder) => (existsSync(folder) ? `${realpathSync(folder)}/` : []));

/** A disk that tells the running step what it has looked at. */
const followed = (disk: Disk, memo: Memo): Disk => ({
  ...disk,
  kindOf(folder, name) {
    memo.reads(`${folder}/${name}`);
    return disk.kindOf(folder, name);
  },
  children(folder) {
    memo.reads(`${folder}/`);
    return disk.children(folder);
  },
});

/** The check of one config's roots. It can be repeated, and then does again only what a change has touched. */
export class TreeCheck {
  readonly tools: Tools;
  readonly states: FileRoots;
  readonly pillarKeys = new PillarKeys();
  /** Whether all files have been read once. */
  isComplete = false;
  private readonly pillar: PillarFiles;
  private readonly ownCode: OwnCode;
  private readonly trees: readonly { role: Position['role']; roots: RootFolders; templates: Templates }[];
  private readonly topPath: string;
  private readonly hasGitfs: boolean;
  private readonly isPillar: (file: string) => boolean;
  private usedAsTemplates: ReadonlySet<string> = new Set();

  /** `owner` is the config whose roots these are: the master's, or that of a minion without one. */
  constructor(
    private readonly owner: ReadConfig,
    private readonly all: readonly ReadConfig[],
    findings: Findings,
    private readonly options: TreeOptions,
  ) {
    const { settings } = owner.config;
    const { edited, saltclass } = options;
    this.hasGitfs = backendsAmong(settings.fileserver_backend).includes('gitfs') && settings.gitfs_remotes.length > 0;
    const [lender, grains, memo] = [new Lender(settings, findings), new KnownGrains(findings), new Memo(findings)];
    const knownModules = new KnownModules(findings, lender, {
      isPartial: this.hasGitfs,
      isMasterless: isMasterless(owner),
    });
    const tools = {
      hasConfig: options.configDir !== undefined,
      findings,
      settings,
      knownModules,
      lender,
      grains,
      memo,
    };
    this.tools = tools;
    for (const { config } of [owner, ...all]) grains.addOwn(str(config.opts.get('grains') ?? ''));

    const jinjaOptions = {
      sls: jinjaSettings(settings, 'jinja_sls_env'),
      others: jinjaSettings(settings, 'jinja_env'),
    };
    const onDisk = { ...settings, disk: edited ? followed(edited.disk, memo) : localDisk };
    const templatesOf = (name: string, files: FileTree, isPartial = false): Templates =>
      new Templates(new SourceTree(files, tools, { name, isPartial, jinjaOptions, textOf: edited?.textOf }), tools);
    const states = templatesOf('states', openRoots(settings.file_roots, onDisk), this.hasGitfs);
    const pillar = templatesOf('pillar', openPillarRoots(onDisk));
    const classes = [...saltclassFolders(owner), ...(saltclass ? [saltclass] : [])].map((folder) => {
      const roots = new Map([['base', [folder]]]);
      return { role: 'classes' as const, roots, templates: templatesOf(folder, openRoots(roots, onDisk)) };
    });
    this.trees = [
      ...classes,
      { role: 'states', roots: settings.file_roots, templates: states },
      { role: 'pillar', roots: settings.pillar_roots, templates: pillar },
    ];

    const stateFolders = realFolders(settings.file_roots);
    const pillarFolders = realFolders(settings.pillar_roots).filter(
      (folder) => !stateFolders.some((own) => own.startsWith(folder)),
    );
    this.isPillar = (file) => pillarFolders.some((folder) => file.startsWith(folder));
    this.topPath = settings.state_top.replace(/^salt:\/\//, '');
    const shared = { topPath: this.topPath, nodegroups: settings.nodegroups };
    this.states = new FileRoots(states, { ...shared, isPillar: this.isPillar }, tools);
    this.pillar = new PillarFiles(pillar, { ...shared, keys: this.pillarKeys }, tools);
    this.ownCode = new OwnCode(states.tree, settings, tools);
  }

  treesOf(role: Position['role']): SourceTree[] {
    return this.trees.filter((tree) => tree.role === role).map(({ templates }) => templates.tree);
  }

  /** The real paths of the roots. */
  foldersOf(role: Position['role']): string[] {
    const trees = this.trees.filter((tree) => tree.role === role);
    return trees.flatMap(({ roots }) => [...roots.keys()].flatMap((saltenv) => foldersOf(roots, saltenv)));
  }

  /** Nothing for a file outside the roots, or one that another root's file of the same name hides. */
  async positionOf(file: string): Promise<Position | undefined> {
    for (const { role, roots, templates } of this.trees) {
      if (role === 'states' && this.isPillar(file)) continue;
      for (const saltenv of roots.keys()) {
        for (const root of foldersOf(roots, saltenv).filter((folder) => isWithin(normalize(folder), file))) {
          const path = file.slice(root.length + 1);
          if ((await templates.tree.fileAt(saltenv, path)) === file)
            return { role, templates, saltenv, path, isTop: role !== 'classes' && path === this.topPath };
        }
      }
    }
    return undefined;
  }

  /** A file's text has changed, or the names in a folder, whose path then ends with a slash. */
  forget(path: string): void {
    this.tools.memo.forget(path);
  }

  async checkAll(giveWay: GiveWay): Promise<void> {
    const { findings, memo } = this.tools;
    this.pillarKeys.begin();
    const { found, templates } = await memo.apart(() => this.checkInTurn(giveWay));
    findings.take(found);
    this.pillarKeys.finish();
    this.usedAsTemplates = templates;
    this.isComplete = true;
  }

  /** What one file shows of itself at once. Other files may add to it, such as those that call its macros. */
  async checkOne(file: string): Promise<void> {
    await this.ownCode.learn();
    const at = await this.positionOf(file);
    if (at?.role === 'states') await this.states.checkOne(at, this.usedAsTemplates.has(file));
    else if (at?.role === 'pillar' && at.path.endsWith('.sls')) await this.pillar.read(at);
    else if (at?.role === 'classes') await this.checkClass(at.templates, at);
  }

  private async checkInTurn(giveWay: GiveWay): Promise<void> {
    const { owner, tools } = this;
    const { settings } = owner.config;
    const { findings, memo } = tools;
    if (this.hasGitfs || externalSources(settings).some(({ kind }) => kind === 'git')) {
      const subject = this.hasGitfs ? 'gitfs_remotes' : 'ext_pillar';
      const message = 'The trees in git are not read';
      findings.add('undecided', { kind: 'setting', place: owner.placeOf(subject), subject, message });
    }
    await this.ownCode.check(giveWay);
    await memo.step('settings', () => checkTreeSettings(owner, tools));
    await this.states.checkAll(giveWay);
    await this.states.templates.tree.reportLinksOut(settings.file_roots);
    await this.pillar.templates.tree.reportLinksOut(settings.pillar_roots);
    await this.pillar.checkAll(giveWay);
    for (const { templates } of this.trees.filter(({ role }) => role === 'classes')) {
      for (const at of await templates.tree.paths((path) => /\.ya?ml$/.test(path))) {
        await giveWay();
        await this.checkClass(templates, at);
      }
    }
    await memo.step('reactor', () => this.checkReactor());
    await memo.step('daemons', () => this.checkDaemons());
  }

  private async checkClass(templates: Templates, at: TreePath): Promise<void> {
    const read = await templates.tree.step('read', at, async () => {
      const source = await templates.tree.read(at.saltenv, at.path);
      if (source) await templates.checkPossibleTemplate(source);
      if (!source || !this.options.edited) return undefined;
      // A class is no SLS, so it is outlined for its keys alone.
      const { value } = await this.tools.memo.apart(() => templates.outline(source));
      return { file: source.file, entries: value.entries };
    });
    if (read) this.pillarKeys.set(read.file, read.entries, 'pillars');
  }

  private async checkReactor(): Promise<void> {
    const { config, placeOf } = this.owner;
    const { templates } = this.states;
    for (const file of 'reactor' in config.settings ? config.settings.reactor.flatMap(({ files }) => files) : []) {
      const url = parseSaltUrl(file);
      if (/[*?[]/.test(url?.path ?? file)) continue;
      this.tools.memo.reads(file);
      const text = !url && existsSync(file) ? readSource(file, 0, this.options.edited?.textOf(file)) : undefined;
      const own = text === undefined ? undefined : { saltenv: 'base', path: file, file, text };
      const source = url ? await templates.tree.read(url.saltenv ?? 'base', url.path) : own;
      const missing = {
        kind: 'source',
        place: placeOf('reactor'),
        subject: file,
        message: `There is no reactor file ${file}`,
      } as const;
      if (source) await checkReactions(await templates.outline(source), this.tools.knownModules);
      else if (url) templates.tree.reportMissing(missing);
      else this.tools.findings.add('error', missing);
    }
  }

  private async checkDaemons(): Promise<void> {
    for (const read of this.all) {
      const { role, config, placeOf } = read;
      checkDaemonExtensions(read, this.tools);
      for (const key of PERIODIC_KEYS.filter((name) => name in config.settings)) {
        const entries = config.opts.get(key) as Mapping;
        await checkPeriodicSection(
          { key, entries, isOnMaster: role === 'master', isWhole: true, placeOf: (name) => placeOf(key, name) },
          this.tools,
        );
      }
    }
  }
}
