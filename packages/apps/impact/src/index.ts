import type { Impact, ImpactOptions } from './report.ts';

export { impactAsMarkdown } from './markdown.ts';
export type * from './report.ts';

/** `workerCommand` starts a process that calls `serveAsWorker`. Without it, all is done in this one. */
export const impactWith = async (options: ImpactOptions, workerCommand?: readonly string[]): Promise<Impact> =>
  (await import('./survey.ts')).survey(options, workerCommand);

export const serveAsWorker = async (): Promise<never> => (await import('./workers.ts')).serve();

/** Compiles every minion at two revisions of a repository, and gives what differs. It changes nothing. */
export const impact = (options: ImpactOptions): Promise<Impact> => impactWith(options);
