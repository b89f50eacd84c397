import { existsSync, readFileSync } from 'node:fs';
import { parseJson, toYaml } from '@saltern/codecs';
import { type MasterConfig, settingsOfTrees } from '@saltern/config';
import { distributionGrains } from '@saltern/grains';
import type { CompiledMinion } from '@saltern/impact';
import { isMapping, type Loose, mapping, str, timerMs, UserError, unlessUserError, type Value } from '@saltern/values';
import { type Failure, failure } from '../expectations/check.ts';
import { isGivenNothing } from '../expectations/index.ts';
import type { TreeTest } from '../format/test-file.ts';
import { grainsOf } from '../systems.ts';
import { Findings } from './findings.ts';
import { HostCopy } from './host-copy.ts';
import { IS_UP } from './scripts.ts';

export interface ConvergeOptions {
  /** What starts `salt-call`. */
  readonly callCommand: readonly string[];
  readonly hasNetwork: boolean;
  /** For each copy, from its boot to its last saltcheck test. */
  readonly timeoutSeconds: number;
}

/** In the copy, apart from /etc/salt, which the states may manage. */
const OWN_FOLDER = '/run/saltern-test';

const ENDED = '  The copy of the host has ended. A state may have rebooted it or shut it down.';

class CallFailed extends Error {}

const systemHere = (): Value =>
  mapping(distributionGrains((path) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined), '', '')).get(
    'osfinger',
  ) ?? null;

const hostnameOf = (value: Value | undefined): string => str(value ?? 'minion').replace(/[^A-Za-z0-9.-]/g, '-');

/** Applies the states of tests, each in a new copy of the host. */
export class Converger {
  readonly #system = systemHere();
  /** Tests that differ only in what they expect share one run. */
  readonly #known = new Map<string, string | undefined>();

  constructor(
    private readonly config: MasterConfig,
    tests: readonly TreeTest[],
    private readonly options: ConvergeOptions,
  ) {
    if (!tests.some((test) => test.converges && this.#suits(test)))
      throw new UserError(`None of the tests can be applied on this host, which is ${str(this.#system)}`);
  }

  /** A text says why it was not tried. */
  async judge(test: TreeTest, compiled: CompiledMinion): Promise<Failure[] | string> {
    if (!this.#suits(test)) return `It is for ${test.system}, and this host is ${str(this.#system)}.`;
    if (isGivenNothing(compiled)) return 'It has no states.';
    const key = toYaml([this.#configOf(test), test.minion.sls ?? null, test.minion.pillar ?? null]);
    if (!this.#known.has(key)) this.#known.set(key, await this.#inCopy(test, compiled));
    const fault = this.#known.get(key);
    return fault === undefined ? [] : failure(test, fault);
  }

  get hasApplied(): boolean {
    return this.#known.size > 0;
  }

  #suits({ system }: TreeTest): boolean {
    return system === undefined || grainsOf(system, '').get('osfinger') === this.#system;
  }

  #configOf({ minion: { id, saltenv, pillarenv }, ownGrains: grains }: TreeTest): Value {
    const { extension_modules } = this.config.settings;
    const own = mapping({
      id,
      saltenv,
      pillarenv,
      grains,
      extension_modules,
      file_client: 'local',
      root_dir: OWN_FOLDER,
    });
    return new Map([...settingsOfTrees(this.config), ...own]);
  }

  async #inCopy(test: TreeTest, compiled: CompiledMinion): Promise<string | undefined> {
    const { hasNetwork, timeoutSeconds } = this.options;
    const { grains } = test.minion;
    const copy = new HostCopy();
    let isOverdue = false;
    const timer = setTimeout(
      () => {
        isOverdue = true;
        void copy.close();
      },
      timerMs(timeoutSeconds * 1000),
    );
    try {
      await copy.start({ hostname: hostnameOf(grains.get('host')), fqdn: hostnameOf(grains.get('fqdn')), hasNetwork });
      return await this.#apply(copy, test, compiled);
    } catch (error) {
      if (isOverdue) return `It did not end within the --timeout of ${timeoutSeconds} s.`;
      if (error instanceof CallFailed) return error.message;
      throw error;
    } finally {
      clearTimeout(timer);
      await copy.close();
    }
  }

  async #apply(copy: HostCopy, test: TreeTest, compiled: CompiledMinion): Promise<string | undefined> {
    const [{ sls, pillar }, findings] = [test.minion, new Findings(compiled)];
    // In double quotes a line break is an escape, and an argument must be one line.
    const flow = (value: Loose): string => toYaml(value, { flow: true, style: '"', width: -1, sortKeys: false }).trim();
    const given = [...(sls ? [flow(sls)] : []), ...(pillar ? [`pillar=${flow(pillar)}`] : [])];
    const call = async (fun: string, ...more: string[]): Promise<Value> => {
      const argv = [...this.options.callCommand, '-c', OWN_FOLDER, '--out=json', fun];
      const { stdout, stderr } = await copy.run([...argv, ...given, ...more]);
      const printed = unlessUserError(() => parseJson(stdout));
      if (isMapping(printed)) return printed.get('local') ?? null;
      const hasEnded = (await copy.run(['sh', '-c', IS_UP])).status !== 0;
      throw new CallFailed(`${fun} gave no result:\n${hasEnded ? ENDED : findings.quoted(stderr)}`);
    };
    const written = await copy.run(
      ['sh', '-c', `mkdir -m 700 ${OWN_FOLDER} && cat >${OWN_FOLDER}/minion`],
      toYaml(this.#configOf(test), { sortKeys: false }),
    );
    if (written.status !== 0) throw new CallFailed(`The minion's config cannot be written: ${written.stderr}`);
    const first = await findings.ofRun(await call('state.apply'), true);
    if (first) return `The first run ${first}`;
    const second = await findings.ofRun(await call('state.apply'), false);
    if (second) return `The second run ${second}`;
    // Last, since a saltcheck test may change the host.
    const reports: Value[] = [];
    for (const saltenv of compiled.highstate.tops?.keys() ?? [])
      reports.push(
        await call(`saltcheck.run_${sls ? 'state' : 'highstate'}_tests`, `saltenv=${saltenv}`, 'only_fails=True'),
      );
    return findings.ofSaltcheck(reports.flat());
  }
}
