import { reprOf } from './conversion.ts';
import { type Dict, type Item, TemplateObject } from './item.ts';

/** The one object whose attributes `set` can change, which lets a value out of a loop. */
export class Namespace extends TemplateObject {
  readonly type = 'jinja2.utils.Namespace';

  constructor(readonly attributes: Dict) {
    super();
  }

  override attribute(name: string): Item | undefined {
    return this.attributes.get(name);
  }

  override contents(): Item {
    return this.attributes;
  }

  override toString(): string {
    return `<Namespace ${reprOf(this.attributes)}>`;
  }
}
