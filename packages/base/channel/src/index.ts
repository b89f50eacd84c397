export * from './child.ts';
export type { Codec } from './codec.ts';
export { CHANNEL_DESCRIPTOR, FrameReader, framed } from './frames.ts';
export * from './parent.ts';
export * from './python-helper.ts';
