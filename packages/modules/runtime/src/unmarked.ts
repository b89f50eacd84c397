import type { MasterServices } from '@saltern/engine';
import type { Marks } from '@saltern/template';

type Call = Parameters<MasterServices['runner']>[0]['call'];

const plainCall = ({ fun, args, kwargs }: Call, marks: Marks): Call => ({
  fun: marks.plain(fun),
  args: marks.plain([...args]),
  kwargs: marks.plain(kwargs),
});

/** Whoever learned a mark while it holds could spell a slot, so the master is told slots and tokens as written. */
export const unmarkedMaster = (master: MasterServices, marks: Marks): MasterServices => ({
  ...master,
  sendEvent: (tag, data) => master.sendEvent(marks.plain(tag), marks.plain(data)),
  changeMine: ({ remove, store }) =>
    master.changeMine({ remove, store: store.map((entry) => ({ ...entry, value: marks.plain(entry.value) })) }),
  publish: (job) => master.publish({ ...job, target: marks.plain(job.target), call: plainCall(job.call, marks) }),
  runner: (run) => master.runner({ ...run, call: plainCall(run.call, marks) }),
  push: (path, chunks) => master.push(marks.plain(path), chunks),
  reportProgress: (progress) => master.reportProgress({ ...progress, state: marks.plain(progress.state) }),
});
