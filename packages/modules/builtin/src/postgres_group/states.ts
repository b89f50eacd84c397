import { roleStates } from '../postgres/role-states.ts';

export const states = roleStates('Group', 'inherit login replication password refresh_password', [
  'readers:\n  postgres_group.present: []',
  'readers:\n  postgres_group.absent: []',
]);
