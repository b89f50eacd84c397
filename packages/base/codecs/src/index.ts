export * from './json/parse.ts';
export * from './json/write.ts';
export * from './msgpack/codec.ts';
export * from './yaml/editing/edit.ts';
export * from './yaml/error.ts';
export * from './yaml/parse.ts';
export * from './yaml/write.ts';
export * from './yaml/write-scalar.ts';
