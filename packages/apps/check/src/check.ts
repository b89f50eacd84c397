import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type LooseRecord, UserError } from '@saltern/values';
import { isMasterless, readConfig, rolesIn } from './configs.ts';
import type { RootFolders } from './find-roots.ts';
import { type Finding, Findings, sorted } from './findings.ts';
import type { GiveWay } from './tools.ts';
import { TreeCheck, type TreeOptions } from './tree-check.ts';

export interface CheckOptions extends TreeOptions {
  /** In place of the config's. A list is the environment `base`. */
  readonly fileRoots?: readonly string[] | RootFolders;
  readonly pillarRoots?: readonly string[] | RootFolders;
  /** In place of the setting `borrow_from`. */
  readonly borrowFrom?: string;
}

/** A folder that holds no config, so that every setting has its default. */
const NO_CONFIG = '/nonexistent';

/** The settings that these options stand for. */
export function overridesOf({ configDir, fileRoots, pillarRoots, borrowFrom }: CheckOptions): LooseRecord {
  const rootsOf = (given: CheckOptions['fileRoots']) => {
    if (given === undefined && configDir !== undefined) return undefined;
    const roots = given && 'get' in given ? [...given] : [['base', given ?? []] as const];
    const missing = roots.flatMap(([, folders]) => folders).find((folder) => !existsSync(folder));
    if (missing !== undefined) throw new UserError(`There is no folder ${missing}`);
    return Object.fromEntries(roots.map(([saltenv, folders]) => [saltenv, folders.map((folder) => resolve(folder))]));
  };
  return {
    file_roots: rootsOf(fileRoots),
    pillar_roots: rootsOf(pillarRoots),
    borrow_from: borrowFrom && resolve(borrowFrom),
  };
}

/** A Salt config and its trees. Only one of its checks may run at a time. */
export class Setup {
  private constructor(
    readonly trees: readonly TreeCheck[],
    /** Between checks, it holds those of the configs. */
    private readonly findings: Findings,
  ) {}

  /** Reads the config, and none of the trees yet. Throws a `UserError` if there is nothing to check. */
  static async open(options: CheckOptions): Promise<Setup> {
    const findings = new Findings();
    const configDir = resolve(options.configDir ?? NO_CONFIG);
    const roles = options.configDir === undefined ? (['master'] as const) : rolesIn(configDir);
    if (roles.length === 0)
      throw new UserError(`There is no master or minion config in ${configDir}`, {
        hint: 'Name its folder with -c, or a tree with --file-root.',
      });
    const overrides = overridesOf(options);
    const configs = await Promise.all(roles.map((role) => readConfig(role, configDir, overrides, findings)));
    const all = configs.filter((read) => read !== undefined);
    for (const read of all.filter(isMasterless)) {
      const { settings } = read.config;
      if (!('beacons' in settings) || settings.schedule.size + settings.beacons.size === 0) continue;
      const message = "Saltern's daemon needs a master, so without one no schedule or beacon runs";
      findings.add('warning', { kind: 'setting', place: read.placeOf('file_client'), subject: 'file_client', message });
    }
    const owners = all.filter((read) => read === configs[0] || isMasterless(read));
    const trees = owners.map((read) => new TreeCheck(read, read === configs[0] ? all : [], findings, options));
    return new Setup(trees, findings);
  }

  async checkAll(giveWay: GiveWay = async (waited) => void (await waited)): Promise<Finding[]> {
    const { found } = await this.findings.apart(async () => {
      for (const tree of this.trees) await tree.checkAll(giveWay);
    });
    return sorted(new Map([...this.findings.found, ...found]));
  }

  /** The findings in one file that need no look at every other. */
  async checkOne(file: string): Promise<Finding[]> {
    const { found } = await this.findings.apart(async () => {
      for (const tree of this.trees) await tree.checkOne(file);
    });
    return sorted(found).filter((finding) => finding.file === file);
  }
}

/**
 * Reads a Salt config and its trees, and says what Saltern would not run, or would run differently. It writes nothing,
 * renders no template and loads none of the user's code. Throws a `UserError` if there is nothing to check.
 */
export const checkSetup = async (options: CheckOptions): Promise<Finding[]> => (await Setup.open(options)).checkAll();
