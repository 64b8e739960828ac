# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by import, export and check-saved: the state of build/linux,
# build/qemu or build/opencsd, named by $tree.
#
# Each import and export records the commit (the ref SAVED) and a digest of
# patches/ that then agreed. Whichever side differs from that has changed since.
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
. "$TOP/scripts/lib/topics.sh"

BRANCH=branchtrace
SAVED=refs/branchtrace/saved
# What stands in .git while one of its operations is unfinished.
UNFINISHED=(rebase-merge rebase-apply MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD sequencer BISECT_START)
# The options of git format-patch with which patches/ is written.
# shellcheck disable=SC2034 # for the scripts
PATCH_FORMAT=(--zero-commit --no-signature --no-numbered --full-index --no-renames)
tree=

tree_git() { plain_git -C "$BUILD/$tree" "$@"; }

patch_files() {
	local series

	for series in $(series_names "$tree"); do
		patches_of "$series"
	done
}

patches_digest() { patch_files | xargs -rd '\n' cat | sha1sum | cut -d' ' -f1; }

patches_changed() { [[ $(patches_digest) != "$(tree_git config branchtrace.patches)" ]]; }

root_commit() { tree_git rev-list --max-parents=0 HEAD; }

mark_saved() {
	tree_git update-ref "$SAVED" HEAD
	tree_git config branchtrace.patches "$(patches_digest)"
}

# Describe work that is not in a commit, if there is any.
uncommitted_work() {
	local state

	for state in "${UNFINISHED[@]}"; do
		[[ ! -e $BUILD/$tree/.git/$state ]] || echo "  an unfinished git operation ($state)"
	done
	tree_git status --short | sed 's/^/  not committed: /'
}

# Describe work that an import would destroy, if there is any.
unsaved_work() {
	uncommitted_work
	tree_git log --format='  not exported: %h %s' HEAD "$BRANCH" --not "$SAVED" --
	tree_git log --format='  dropped, but still in patches/: %h %s' --cherry-pick --right-only \
		"HEAD...$SAVED" --
}
