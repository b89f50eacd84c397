export { answerLocally } from './local-dispatch.ts';
export { StoreInUseError, startMaster, withIdleMaster } from './master.ts';
export { RUNNERS, requireRunner } from './runners/index.ts';
