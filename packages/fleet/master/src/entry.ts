export { answerLocally } from './local-dispatch.ts';
export { StoreInUseError, startMaster, startMasterOnceStoreIsUp, withIdleMaster } from './master.ts';
export { docsOf } from './runners/about.ts';
export { RUNNERS, runnersOf } from './runners/index.ts';
export { WHEEL } from './wheel/index.ts';
