import { DiskQuota } from "../files/disk-quota.js";

/** What one call may write to its staged folder. */
export class CallQuota extends DiskQuota {
  /** Whether a write was turned down, which may have left a file cut short. */
  hasRefused = false;

  constructor(readonly bytes: number) {
    super(bytes, []);
  }

  override spend<Result>(root: string, bytes: number, change: () => Result): Result {
    try {
      return super.spend(root, bytes, change);
    } catch (error) {
      this.hasRefused ||= (error as NodeJS.ErrnoException).code === "ENOSPC";
      throw error;
    }
  }
}
