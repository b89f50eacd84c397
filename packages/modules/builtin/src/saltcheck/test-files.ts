import { posix } from 'node:path';
import type { Context } from '@saltern/kit';
import { isGlob, matchesGlob } from '@saltern/text';
import { isMapping, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import { configValue } from './run-test.ts';

/** The tests that lie beside the SLS files of one environment. */
export class TestFiles {
  private constructor(
    private readonly ask: (fun: string, ...args: Value[]) => Promise<Value>,
    private readonly compile: (sls: string) => Promise<Value>,
    private readonly paths: readonly string[],
    private readonly states: readonly Value[],
    private readonly folder: string,
  ) {}

  static async of(context: Context, saltenv: string, pillar?: Mapping): Promise<TestFiles> {
    const ask = (fun: string, ...args: Value[]) => context.functions.call(fun, args, mapping({ saltenv }));
    const paths = ((await ask('cp.list_master')) as string[]).filter((path) => path.endsWith('.tst'));
    const folder = str(await configValue(context, 'saltcheck_test_location', 'saltcheck-tests'));
    const compile = (sls: string) => context.functions.call('state.show_low_sls', [sls], mapping({ saltenv, pillar }));
    return new TestFiles(ask, compile, paths, (await ask('cp.list_states')) as Value[], folder);
  }

  /** A top file may name a glob. */
  slsMatching(name: string): string[] {
    const found = isGlob(name) ? this.states.map(str).filter((sls) => matchesGlob(name, sls)) : [];
    return found.length > 0 ? found : [name];
  }

  /** Those of an SLS and of all that it includes; with `isAll`, whatever else their folders of tests hold. */
  async pathsFor(sls: string, isAll: boolean): Promise<string[]> {
    const chunks = this.states.includes(sls) ? [await this.compile(sls)].flat() : [];
    if (!chunks.every(isMapping))
      throw new UserError(`The SLS '${sls}' does not compile: ${chunks.map(str).join('\n')}`);
    const names = new Set([...chunks.map((chunk) => str(chunk.get('__sls__') ?? sls)), sls]);
    return [...new Set([...names].flatMap((name) => this.beside(name.split('.'), isAll)))];
  }

  /** A later test of the same name gets its file's name too, so that it hides no failure. */
  async testsIn(paths: readonly string[]): Promise<Mapping> {
    const tests: Mapping = new Map();
    for (const path of paths) {
      const found = (await this.ask('slsutil.renderer', `salt://${path}`)) ?? new Map();
      if (!isMapping(found)) throw new UserError('It must be a mapping of tests', { place: { file: path } });
      for (const [name, test] of found) tests.set(tests.has(name) ? `${str(name)} (${path})` : name, test);
    }
    return tests;
  }

  private beside(parts: readonly string[], isAll: boolean): string[] {
    const [first = '', ...below] = parts;
    const places = [
      [parts.join('/'), 'init'],
      [parts.slice(0, -1).join('/'), parts.at(-1)],
      [first, below.join('/') || first],
    ];
    return places.flatMap(([above = '', name]) => {
      const folder = posix.join(above, this.folder, '/').replace(/^\//, '');
      return this.paths.filter((path) => (isAll && above ? path.startsWith(folder) : path === `${folder}${name}.tst`));
    });
  }
}
