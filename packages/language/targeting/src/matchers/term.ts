import type { DataTerm, Target, TargetOptions } from '../target.ts';

export const termTarget = (term: DataTerm, { index }: TargetOptions): Target =>
  index?.(term) ?? { matches: ({ [term.source]: data }) => data && term.fits(data) };
