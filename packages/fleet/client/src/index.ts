export * from './aftermath.ts';
export * from './credentials.ts';
export * from './frames.ts';
export * from './key-sections.ts';
export * from './local-client.ts';
export * from './master-socket.ts';
export * from './no-return.ts';
export * from './protocol.ts';
