import { roleStates } from '../postgres/role-states.ts';

export const states = roleStates(
  'User',
  'replication inherit login password default_password refresh_password valid_until',
  [
    'shop:\n  postgres_user.present:\n    - password: correct-horse\n    - groups: readers',
    'shop:\n  postgres_user.absent: []',
  ],
);
