export type * from './context.ts';
export * from './definitions/arguments.ts';
export * from './definitions/binding.ts';
export * from './definitions/function.ts';
export type * from './definitions/module.ts';
export * from './definitions/state.ts';
export type * from './host/index.ts';
export type * from './services.ts';
