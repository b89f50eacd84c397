import { Marks } from './marks.ts';
import { Masks } from './masks.ts';

/** Who wrote each text of one job's state runs, one pillar compile or one reaction: the tree, or data. */
export class Provenance {
  readonly marks = new Marks();
  readonly masks = new Masks();
}

interface Tracked {
  readonly provenance?: Provenance;
}

/** Text that the tree spelled, with its slots and tokens marked so. */
export const trusted = (text: string, { provenance }: Tracked): string => provenance?.marks.trust(text) ?? text;

export const sourceOf = (
  { source, path }: { readonly source: string; readonly path?: string },
  environment: Tracked,
): string => (path === undefined ? source : trusted(source, environment));
