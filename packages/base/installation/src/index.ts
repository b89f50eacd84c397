export * from './conda-prefix.ts';
export { type Architecture, type Binary, readBinary } from './elf.ts';
export * from './installation.ts';
export * from './runtime-files.ts';
