// A parent starts a `Child`, and calls, notifies, times out or kills it. A message is a length and a body on descriptor
// 3: msgpack between Node processes, JSON for Python. A child ends when its channel closes, but a job's process
// finishes its job first. After an upgrade a running minion starts the next release's job process, so `JobCalls` may
// only grow.

export * from './child.ts';
export type { Codec } from './codec.ts';
export { FrameReader, framed } from './frames.ts';
export * from './parent.ts';
export * from './python-helper.ts';
