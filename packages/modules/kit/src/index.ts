export * from '@saltern/arguments';
export type {
  Applied,
  ApplyContext,
  Catalog,
  Changes,
  Context,
  Fact,
  FunctionDefinition,
  InspectContext,
  MasterServices,
  MineEntry,
  Module,
  PillarRequest,
  Plan,
  ReadContext,
  RunningJob,
  RunningState,
  StateDefinition,
  StateIdentity,
  Step,
} from '@saltern/engine';
export {
  defineFact,
  defineFunction,
  defineState,
  holdsSecret,
  REDACTED,
  refused,
  settled,
  unsealed,
} from '@saltern/engine';
export * from '@saltern/host';
export * from './line-arguments.ts';
export * from './other-root.ts';
export * from './resource.ts';
export * from './steps.ts';
export * from './system-file.ts';
