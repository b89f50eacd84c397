import type { ReadContext, RunningState, Step } from '@saltern/engine';
import type { FileContent } from '@saltern/host';

/** What a stored plan asks of the states that it previews and runs. Other runs leave it empty. */
interface Foresight {
  showsNewFiles?: boolean;
  /** Is told what each template of a state has come to. `template` is its path, or else its text. */
  onRendered?(state: RunningState, template: string, text: string): void;
}

const createForesight = (): Foresight => ({});

export const foresightOf = (context: ReadContext): Foresight => context.shared(createForesight);

/** A step that fetches or renders something only as it is applied. A stored plan has it do so beforehand too. */
export interface LateReader<Context> extends Step {
  readonly readLate?: (context: Context) => Promise<FileContent | undefined>;
}
