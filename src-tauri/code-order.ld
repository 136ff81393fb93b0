/* Written by scripts/order-code. */
SECTIONS { .text.used : {
*/libcore-*.rlib:*(
.text._RNvXse_NtNtNtCsgEmfK2I1SDS_4core3fmt3num3impxNtB9_7Display3fmt
)
*/libkitbag_mcp-*.rlib:*(
.text._ZN94_$LT$tokio..io..util..write_all..WriteAll$LT$W$GT$$u20$as$u20$core..future..future..Future$GT$4poll17h*
)
*/libsha2-*.rlib:*(.text.*)
*/liblandlock-*.rlib:*(.text.*)
*/libseccompiler-*.rlib:*(.text.*)
*/libkitbag_os-*.rlib:*(.text.*)
*/libasync_io-*.rlib:*(
.text._ZN8async_io7reactor7Reactor6notify17h*
)
*/libkitbag_core-*.rlib:*(
.text._ZN11kitbag_core8activity6filter10CallFilter5query17h*
)
*/libkitbag_mcp-*.rlib:*(
.text._ZN4core3ptr122drop_in_place$LT$kitbag_mcp..outbox..Outbox..drain_into$LT$tokio..process..ChildStdin$GT$..$u7b$$u7b$closure$u7d$$u7d$$GT$17h*
.text._ZN4core3ptr123drop_in_place$LT$tokio..runtime..task..core..Stage$LT$kitbag_mcp..client..local..start..$u7b$$u7b$closure$u7d$$u7d$$GT$$GT$17h*
.text._ZN5tokio7runtime4task7harness11cancel_task17h*
)
*/libparking-*.rlib:*(
.text._ZN3std4sync6poison7condvar7Condvar12wait_timeout17h*
)
*/libpolling-*.rlib:*(
.text._ZN7polling6Poller6notify17h*
)
*/libzvariant_utils-*.rlib:*(
.text._ZN97_$LT$$LP$Alt2$C$Alt3$RP$$u20$as$u20$winnow..combinator..branch..Alt$LT$I$C$Output$C$Error$GT$$GT$6choice17h*
)
} } INSERT BEFORE .text;
