//! What a kernel needs from whoever launches it.

#[derive(Clone, Default, Debug)]
pub struct Interface {
    pub lds_size: u64,
    /// Of each lane's `alloca`s. Spills come after them.
    pub private_size: u64,
    pub kernarg_size: u64,
    pub kernarg_align: u64,
    /// Where each declared argument is, and its size.
    pub arguments: Vec<(u64, u64)>,
    /// Where the hidden arguments start, if the kernel reads them.
    pub hidden_arguments: Option<u64>,
    /// These take two user registers each, in this order.
    pub has_dispatch_pointer: bool,
    pub has_queue_pointer: bool,
    pub has_kernarg_pointer: bool,
    pub has_dispatch_id: bool,
    /// These follow the user registers. The first is always on.
    pub has_group_id: [bool; 3],
    /// The last dimension whose work-item id is in v0.
    pub last_item_dimension: u8,
}
