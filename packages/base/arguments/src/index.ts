export * from './arg.ts';
export * from './binding.ts';
export * from './doc-text.ts';
export * from './parameters.ts';
export * from './parse.ts';
export * from './type-words.ts';
