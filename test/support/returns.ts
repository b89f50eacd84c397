import { createHash } from 'node:crypto';
import { mapping } from '@saltern/values';

/** About 100 KB, in which every time and duration is the minion's own. */
export function highstateOf(id, role = 'web', states = 300) {
  return new Map(
    Array.from({ length: states }, (_, number) => {
      const chance = createHash('sha256').update(`${id} ${number}`).digest().readUInt32BE();
      const name = `/srv/${role}/${number % 10 ? 'shared' : id}/${role}-${number}.conf`;
      const result = {
        changes: mapping(chance % 100 ? {} : { diff: `-old\n+${chance}\n` }),
        comment: `File ${name} of the ${role} role is in the correct state`,
        name,
        result: true,
        __sls__: `${role}.config`,
        __run_num__: number,
        start_time: `10:00:0${Math.floor(number / 100)}.${String(chance % 1e6).padStart(6, '0')}`,
        duration: (chance % 9000) / 1000 + 0.0005,
        __id__: `${role} file ${number}`,
      };
      return [`file_|-${role} file ${number}_|-${name}_|-managed`, mapping(result)];
    }),
  );
}
