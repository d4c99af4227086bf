// The sizes that the default schedules aim for, measured on an H200 (docs/performance.md). None depends on the card in
// use, so a reduction groups its operands in the same way everywhere.
#pragma once

namespace ks::passes::array::tuning {
/// Enough threads to keep a large card busy.
inline constexpr int kBusyThreads = 1 << 18;
/// The rank of a portable kernel that fits anything.
inline constexpr int kPortableRank = 8;

/// A smaller call takes little more than its launch, however it is scheduled.
inline constexpr int kOptimisedElements = 1 << 14;
/// With fewer rows, a block for each leaves much of a large card idle.
inline constexpr int kLeastTeams = 256;

inline constexpr int kFlatThreads = 256;
/// A thread issues this many bytes of loads before it waits for the first.
inline constexpr int kFlatBytesInFlight = 16;

inline constexpr int kTileThreads = 256;
inline constexpr int kTileSide = 64;
/// Of one element of each input that goes through a tile, so that tiles of 32 by 32 fit in shared memory.
inline constexpr int kMostTileBytes = 32;
/// Below this extent, a warp's strided loads touch few enough lines for the L1 to absorb.
inline constexpr int kTileMinimumExtent = 16;

inline constexpr int kFoldThreads = 512;
/// For rows that a warp or less folds.
inline constexpr int kShortRowThreads = 256;
inline constexpr int kFoldOperandsInFlight = 8;
/// Rounds of loads that each warp makes when a row is split among blocks.
inline constexpr int kFoldRounds = 4;
inline constexpr int kColumnUnroll = 4;
/// For so few threads that only their own loads can hide the wait for memory.
inline constexpr int kLoneUnroll = 16;
inline constexpr int kColumnThreads = 1 << 17;

inline constexpr int kItemThreads = 128;
/// The part of each row that one thread aims to hold in registers; the most that it holds so that the team has all of
/// the row; and what it holds of a row that is too long for that.
inline constexpr int kRowBytesPerThread = 32;
inline constexpr int kWholeRowBytesPerThread = 160;
inline constexpr int kPartRowBytesPerThread = 64;
/// A team grows past this only if its row would not fit otherwise.
inline constexpr int kUsualTeamThreads = 256;
inline constexpr int kMostTeamThreads = 1024;
/// Accesses in flight for a row that is not held in registers.
inline constexpr int kStreamUnroll = 4;
} // namespace ks::passes::array::tuning
