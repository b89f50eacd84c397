export { compilePillar } from './compile.ts';
export { decryptOverride, decryptValue } from './decrypt.ts';
export { expandPattern } from './external/patterns.ts';
export { externalPillars, externalSources } from './external/sources.ts';
export type { PillarInput } from './input.ts';
export { saltclassExplain, saltclassTree } from './inspect.ts';
export { masterTops, topsSources } from './master-tops.ts';
export type { ExternalPillarDefinition, TopsDefinition } from './own-source.ts';
export { absoluteName as absolutePillarName } from './sls.ts';

export const loadOrigins = (): Promise<typeof import('./origins.ts')> => import('./origins.ts');
