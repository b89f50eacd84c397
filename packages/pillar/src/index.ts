export { compilePillar } from './compile.ts';
export type { PillarInput } from './input.ts';
export { saltclassExplain, saltclassTree } from './inspect.ts';
export { masterTops } from './master-tops.ts';
