export { applyPlan, submitPlanned } from './apply.ts';
export { createPlan } from './create.ts';
export { listPlans, showPlan } from './views.ts';
