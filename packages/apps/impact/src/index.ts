import type { Impact, ImpactOptions } from './report.ts';

export type { State } from './compile/highstate.ts';
export type { Answers, Minion } from './fleet.ts';
export { impactAsMarkdown } from './markdown.ts';
export type * from './report.ts';
export type { WrittenFile } from './showing/written-file.ts';
export type { CompiledMinion } from './working-tree.ts';

/** `workerCommand` starts a process that calls `serveAsWorker`. Without it, all is done in this one. */
export const impactWith = async (options: ImpactOptions, workerCommand?: readonly string[]): Promise<Impact> =>
  (await import('./survey.ts')).survey(options, workerCommand);

/** The compiler alone, for `saltern test`. */
export const loadWorkingTree = () => import('./working-tree.ts');

export const serveAsWorker = async (): Promise<never> => (await import('./workers.ts')).serve();

/** Compiles every minion at two revisions of a repository, and gives what differs. It changes nothing. */
export const impact = (options: ImpactOptions): Promise<Impact> => impactWith(options);
