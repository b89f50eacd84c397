import type { CompiledMinion, State } from '@saltern/impact';
import { isMapping, isTruthy, type Mapping, str, type Value } from '@saltern/values';
import { excerpt } from '../expectations/check.ts';

const WITHHELD = 'It may quote the pillar; --show-pillar shows it.';

/** Words what went wrong in a copy of the host, where the real pillar was used. */
export class Findings {
  constructor(private readonly compiled: CompiledMinion) {}

  /** For a text of which it is not known what it was made from. */
  quoted(text: string): string {
    return excerpt(this.compiled.hidesPillar ? WITHHELD : text);
  }

  /** The states of a run that failed or, unless they `mayChange`, changed something. */
  async ofRun(results: Value, mayChange: boolean): Promise<string | undefined> {
    if (!isMapping(results)) return `did not start:\n${this.quoted([results].flat().map(str).join('\n'))}`;
    const all = [...results] as [string, Mapping][];
    const failed = all.filter(([, result]) => result.get('result') !== true);
    const changed = mayChange ? [] : all.filter(([, result]) => isTruthy(result.get('changes')));
    const [words, culprits] = failed.length > 0 ? ['failed in', failed] : ['changed', changed];
    const lines: string[] = [];
    for (const [tag, result] of culprits) lines.push(await this.#described(tag, result));
    const count = `${lines.length} state${lines.length === 1 ? '' : 's'}`;
    return lines.length > 0 ? `${words} ${count}:\n${excerpt(lines.join('\n'))}` : undefined;
  }

  /** What `saltcheck` returns with `only_fails`. */
  ofSaltcheck(reports: readonly Value[]): string | undefined {
    const { shown } = this.compiled;
    const lines = (reports as Mapping[])
      .flatMap((part) => [...part].filter(([sls]) => sls !== 'TEST RESULTS'))
      .flatMap(([sls, tests]) =>
        [...(tests as Map<Value, Mapping>)].map(([name, verdict]) => {
          const status = this.compiled.hidesPillar ? `Fail. ${WITHHELD}` : str(verdict.get('status') ?? '');
          return `${str(sls)}: ${shown.finish(str(name))}: ${status}`;
        }),
      );
    return lines.length > 0 ? `Its saltcheck tests failed:\n${excerpt(lines.join('\n'))}` : undefined;
  }

  async #described(tag: string, result: Mapping): Promise<string> {
    const { highstate, shown } = this.compiled;
    const parts = tag.split('_|-');
    const [id, fun] = [str(result.get('__id__') ?? parts[1] ?? ''), `${parts[0]}.${parts.at(-1)}`];
    const alike = highstate.states.filter(({ chunk }) => chunk.id === id && chunk.module === parts[0]);
    const state = alike.find(({ chunk }) => chunk.name === parts[2]) ?? alike[0];
    // The real grains may have brought a state that the made-up ones did not.
    const name = state ? await shown.nameOf(state.chunk, 'id') : this.compiled.hidesPillar ? '<pillar>' : id;
    const { file, line } = state?.chunk.locate(state.chunk.module) ?? {};
    const heading = `${name} (${fun}, ${file ? `${file}:${line}` : str(result.get('__sls__') ?? '')})`;
    if (result.get('result') === true) return heading;
    const comment = [result.get('comment') ?? ''].flat().map(str).join('\n');
    const isSafe = state !== undefined && (await this.#isFreeOfPillar(state));
    return `${heading}\n${isSafe ? excerpt(shown.finish(comment)) : this.quoted(comment)}`;
  }

  async #isFreeOfPillar({ chunk, asWritten }: State): Promise<boolean> {
    for (const [name, value] of chunk.args) {
      if (name === 'order') continue;
      if (name === 'template' || name.endsWith('_pillar')) return false;
      if ((await this.compiled.shown.argumentOf(chunk, name, asWritten(value))).includes('<pillar')) return false;
    }
    return true;
  }
}
