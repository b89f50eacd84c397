// A plan's two jobs are the ordinary state call with the keyword `stored_plan`, so access rules, history and undo know
// nothing of plans. The master keeps what was shown, and each minion keeps digests of what its steps would do. To
// apply, a minion compiles once, previews, compares, and runs behind a witness that stops a state whose steps differ.

export { applyPlan, submitPlanned } from './apply.ts';
export { createPlan } from './create.ts';
export { listPlans, showPlan } from './views.ts';
