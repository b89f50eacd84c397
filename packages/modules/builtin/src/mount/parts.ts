import type { Plan } from '@saltern/kit';
import type { MountStep } from './actions.ts';
import type { FstabEdit } from './fstab.ts';

/** Some steps, with their part of the comments. */
export type Part = Readonly<{ steps: MountStep[]; would?: string; did: string }>;

export function joinParts(...parts: Part[]): Plan<MountStep> {
  const steps = parts.flatMap((part) => part.steps).map((step) => ({ ...step, preview: {} }));
  const did = parts.map((part) => part.did).join('. ');
  return { steps, would: parts.flatMap(({ would }) => would ?? []).join('. ') || did, did };
}

export function fstabPart(subject: string, { outcome, rewrite }: FstabEdit): Part {
  if (outcome === 'present') return { steps: [], did: 'Entry already exists in the fstab.' };
  const isNew = outcome === 'new';
  return {
    steps: [{ rewrite, changes: { persist: isNew ? 'new' : 'update' } }],
    would: `${subject} needs to be ${isNew ? 'written to' : 'updated in'} the fstab`,
    did: isNew ? 'Added new entry to the fstab.' : 'Updated the entry in the fstab.',
  };
}
