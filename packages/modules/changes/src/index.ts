// Each part is loaded when it is needed: a run that changes nothing needs none of them.

export const loadJournal = () => import('./journal/index.ts');
export const loadPreview = () => import('./preview/witness.ts');
export const loadUndo = () => import('./undo/index.ts');
export const loadSteps = () => import('./steps.ts');
export const loadDrift = () => import('./drift/index.ts');
export { runAndKeep } from './drift/follow.ts';
export { DRIFT_NOTE, driftPlace, stampOf } from './drift/place.ts';
