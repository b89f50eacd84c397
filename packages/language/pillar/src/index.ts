export { compilePillar } from './compile.ts';
export { decryptOverride, decryptValue } from './decrypt.ts';
export { EXTERNAL_PILLAR_KINDS, externalSources } from './external/sources.ts';
export type { PillarInput } from './input.ts';
export { saltclassExplain, saltclassTree } from './inspect.ts';
export { MASTER_TOPS_KINDS, masterTops } from './master-tops.ts';
export { absoluteName as absolutePillarName } from './sls.ts';
