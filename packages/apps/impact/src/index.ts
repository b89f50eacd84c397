import type { Impact, ImpactOptions } from './report.ts';

export { impactAsMarkdown } from './markdown.ts';
export type * from './report.ts';

/** Compiles every minion at two revisions of a repository, and gives what differs. It changes nothing. */
export const impact = async (options: ImpactOptions): Promise<Impact> => (await import('./survey.ts')).survey(options);
