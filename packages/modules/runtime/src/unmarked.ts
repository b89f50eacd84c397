import type { MasterServices } from '@saltern/engine';
import type { Marks } from '@saltern/template';

/** Whoever learned a mark while it holds could spell a slot, so the master is told slots and tokens as written. */
export const unmarkedMaster = (master: MasterServices, marks: Marks): MasterServices => ({
  ...master,
  sendEvent: (tag, data) => master.sendEvent(marks.plain(tag), marks.plain(data)),
  changeMine: ({ remove, store }) =>
    master.changeMine({ remove, store: store.map((entry) => ({ ...entry, value: marks.plain(entry.value) })) }),
  reportProgress: (progress) => master.reportProgress({ ...progress, state: marks.plain(progress.state) }),
});
