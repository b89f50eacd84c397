export * from './call-arguments.ts';
export * from './function-arguments.ts';
export * from './jid.ts';
export * from './job-options.ts';
export * from './peer-call.ts';
export * from './returner-names.ts';
export * from './rollout-arguments.ts';
export * from './state-results.ts';
