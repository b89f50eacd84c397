export type { TextPlace } from './place-at.ts';
export { YamlError } from './yaml/error.ts';
export * from './yaml/parse.ts';
