import type { Plan, Step } from '@saltern/kit';
import type { FstabEdit } from './fstab.ts';

/** Some steps, with their part of the comments. */
export type Part = Readonly<{ steps: Step[]; would?: string; did: string }>;

export function joinParts(...parts: Part[]): Plan<Step> {
  const steps = parts.flatMap((part) => part.steps).map((step) => ({ ...step, preview: {} }));
  const did = parts.map((part) => part.did).join('. ');
  return { steps, would: parts.flatMap(({ would }) => would ?? []).join('. ') || did, did };
}

export function fstabPart(subject: string, { outcome, edit }: FstabEdit): Part {
  if (outcome === 'present') return { steps: [], did: 'Entry already exists in the fstab.' };
  const isNew = outcome === 'new';
  return {
    steps: [{ ...edit, changes: { persist: isNew ? 'new' : 'update' } }],
    would: `${subject} needs to be ${isNew ? 'written to' : 'updated in'} the fstab`,
    did: isNew ? 'Added new entry to the fstab.' : 'Updated the entry in the fstab.',
  };
}
