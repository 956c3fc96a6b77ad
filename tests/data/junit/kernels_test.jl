@testitem "adds" begin
    @test 1 + 1 == 2
    @test_skip 1 == 2
end

@testitem "needs a device" skip=true begin
    @test false
end

@testitem "known" begin
    @test_broken 1 == 2
end

@testitem "again" retries=2 begin
    once = isfile("once")
    touch("once")
    @test once
end
