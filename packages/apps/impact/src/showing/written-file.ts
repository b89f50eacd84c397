import { splitLines } from '@saltern/text';
import { bytesIn, type Contents, pathOf } from '../compile/contents.ts';
import type { State } from '../compile/highstate.ts';
import { withoutTokens } from '../compile/secrets.ts';
import { shownDiff } from './diff.ts';
import type { Shown } from './shown.ts';

/** A file that a state would write: its real text, and what may be shown of that. */
export class WrittenFile {
  constructor(
    private readonly state: State,
    private readonly contents: Contents,
    private readonly shown: Shown,
  ) {}

  get path(): string {
    return pathOf(this.state.chunk, this.contents);
  }

  get text(): string {
    return withoutTokens(bytesIn(this.contents).toString());
  }

  async shownLines(): Promise<string[]> {
    const real = splitLines(bytesIn(this.contents).toString());
    const show = await this.shown.linesOf(this.state.chunk, this.contents, real);
    return real.map((_, at) => (typeof show === 'string' ? show : withoutTokens(this.shown.finish(show(at)))));
  }

  async shownDiffFrom(text: string): Promise<string> {
    const [lines, shown] = [splitLines(text), await this.shownLines()];
    return shownDiff(
      { lines, show: (at) => (lines[at] as string).replace(/\n$/, '') },
      { lines: splitLines(this.text), show: (at) => shown[at] as string },
    );
  }
}
