// The stages high/, chunks/, graph/ and run/ each take time linear in the states and their requisites. Arguments and
// changes are copied. Whatever a state throws becomes its result, with the changes of its finished steps.

export { type Chunk, showChunk } from './chunks/chunk.ts';
export { compileChunks } from './chunks/compile.ts';
export { orderChunks } from './chunks/order.ts';
export type * from './context.ts';
export { REDACTED } from './deferred/redactor.ts';
export { unsealed } from './deferred/unsealed.ts';
export * from './definitions/call.ts';
export * from './definitions/define.ts';
export * from './definitions/plan.ts';
export { type Afterwards, CannotUndo, isTransparent, transparent } from './definitions/reversal.ts';
export { changing, defineFact, type ExpectedState, expectedStates, type Fact } from './facts.ts';
export { buildGraph } from './graph/build.ts';
export { drawGraph } from './graph/drawing.ts';
export { type StateGraph, showGraph } from './graph/graph.ts';
export { type Reference, referencesOf } from './graph/references.ts';
export * from './high/common-arguments.ts';
export { CompileError } from './high/faults.ts';
export { type HighData, showHighData } from './high/high-data.ts';
export { GUARDS, REQUISITES } from './high/keywords.ts';
export { absoluteName as absoluteSlsName, renderFault, type SlsFile, SlsLoader, type SlsTree } from './high/loader.ts';
export { verifyHighData } from './high/verify.ts';
export { callState } from './run/call-state.ts';
export { converge } from './run/converge.ts';
export { guardOptions } from './run/guards.ts';
export { refuseEmptyArguments } from './run/protections.ts';
export { rehearse } from './run/rehearsal.ts';
export { isHidden, keyOf, showTurn } from './run/report.ts';
export { commentOn, type StateResult } from './run/result.ts';
export { holdsSecret, redactorOf } from './run/scope.ts';
export { argumentWarnings, bindStateArguments, refuseIdleProtections, stateKeywords } from './run/state-arguments.ts';
export { type RunOptions, type RunOutcome, runStates } from './run/state-run.ts';
export { hostRunningAs, umaskOf, withProvider } from './run/surroundings.ts';
export type * from './run/witness.ts';
export type * from './services.ts';
