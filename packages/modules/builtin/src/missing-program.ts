import type { ReadOnlyHost } from '@saltern/kit';

/** Why a state cannot run yet. An earlier state may install the program, so this does not fail a preview. */
export const missingProgram = ({ commands }: ReadOnlyHost, program: string): string | undefined =>
  commands.which(program) ? undefined : `The program '${program}' is not installed`;
